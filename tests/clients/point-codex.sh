#!/bin/sh
# Make the scripted model Codex's provider in the scratch HOME, then run a program.
# run-client.sh calls this. A test's own lines for config.toml go in ~/.codex/more.toml.
# CODEX_MODEL=default leaves the choice to Codex, whose own model calls tools from JavaScript.
set -eu
model="model = \"${CODEX_MODEL:=gpt-5.5}\""
[ "$CODEX_MODEL" != default ] || model=
cd "$HOME/.codex"
touch more.toml
cat - more.toml >config.toml <<END
$model
model_provider = "mock"
analytics.enabled = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "$ANTHROPIC_BASE_URL/v1"
model_providers.mock.env_key = "MOCK_API_KEY"
model_providers.mock.wire_api = "responses"
model_providers.mock.request_max_retries = 0
model_providers.mock.stream_max_retries = 0
END
cd "$OLDPWD"
exec "$@"
