"""Git's hooks, whether git itself or a hook manager runs them."""
