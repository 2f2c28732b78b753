#!/bin/sh
# Writes the shell completions that the archives and the .deb carry.
set -eu
cd "$(dirname "$0")/.."
mkdir -p completions
CGO_ENABLED=0 go build -ldflags='-s -w' -o completions/ambit ./cmd/ambit
for shell in bash zsh fish; do
	completions/ambit completion "$shell" >"completions/ambit.$shell"
done
completions/ambit completion powershell >completions/ambit.ps1
rm completions/ambit
