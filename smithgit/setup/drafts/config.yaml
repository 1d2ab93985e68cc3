# smithgit's settings for this project. Every key is optional.

# Commands that must pass before a workflow can finish.
@CHECKS@

# The branch that work is merged into. By default, the remote's HEAD.
# trunk: main

# gate:
#   exempt: ["docs/**"]  # paths that may change without a workflow
#   commits: warn        # let a commit outside a workflow through, with a warning
