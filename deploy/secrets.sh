#!/bin/sh
# Writes new secrets to the file .env beside compose.yaml. It never overwrites one.
set -euC
umask 077
for name in POSTGRES_PASSWORD RABBITMQ_PASSWORD FLOWER_PASSWORD KINTAG_TOKEN; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >"$(dirname "$0")/.env"
