# goreleaser release --snapshot --clean
version: 2
project_name: ambit

before:
  hooks:
    - packaging/completions.sh

builds:
  - main: ./cmd/ambit
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w -X github.com/ambit-gate/ambit/internal/buildinfo.version={{ .Version }}
    # CI sets AMBIT_CROSS_GCFLAGS, to compile the five other targets without
    # optimization. Its own platform then reuses what the tests compiled.
    flags:
      - >-
        {{ if not (isEnvSet "AMBIT_CROSS_GCFLAGS") }}-trimpath
        {{- else if and (eq .Os .Runtime.Goos) (eq .Arch .Runtime.Goarch) }}-trimpath=false
        {{- else }}-gcflags={{ .Env.AMBIT_CROSS_GCFLAGS }}{{ end }}

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, completions/*]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: Ambit <ambit@example.com>
    description: An authorization gate for AI agents' tool calls
    license: Apache-2.0
    section: admin
    recommends: [ca-certificates]
    scripts:
      postinstall: packaging/debian/postinst
      preremove: packaging/debian/prerm
    contents:
      - {src: packaging/debian/ambit.yaml, dst: /etc/ambit/ambit.yaml, type: config|noreplace, file_info: {mode: 0644}}
      - {src: packaging/debian/ambit.service, dst: /usr/lib/systemd/system/ambit.service, file_info: {mode: 0644}}
      - {src: packaging/debian/sysusers.conf, dst: /usr/lib/sysusers.d/ambit.conf, file_info: {mode: 0644}}
      - {src: completions/ambit.bash, dst: /usr/share/bash-completion/completions/ambit, file_info: {mode: 0644}}
      - {src: completions/ambit.zsh, dst: /usr/share/zsh/vendor-completions/_ambit, file_info: {mode: 0644}}
      - {src: completions/ambit.fish, dst: /usr/share/fish/vendor_completions.d/ambit.fish, file_info: {mode: 0644}}
      - {src: LICENSE, dst: /usr/share/doc/ambit/copyright, file_info: {mode: 0644}}

# Ambit is not published anywhere.
release:
  disable: true
changelog:
  disable: true
