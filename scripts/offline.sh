#!/bin/sh
# Usage: offline.sh COMMAND...
# Runs a command without the caller's cloud settings, so that a test cannot reach a real account.
set -eu

for name in $(env | sed -nE 's/^((AWS|SPOTINST|GOOGLE|GCLOUD|CLOUDSDK|CDK|SPECDROP)_[A-Za-z0-9_]*)=.*/\1/p'); do
	[ "$name" = SPECDROP_MOTO ] || unset "$name" # That one only says where moto is installed.
done

export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_EC2_METADATA_DISABLED=true
# A client that is given no endpoint meets a closed port.
export AWS_ENDPOINT_URL=http://127.0.0.1:1
export CHECKPOINT_DISABLE=1 CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=1
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION=20

exec "$@"
