# docs/contributing.md says how to make a release.
version: 2
project_name: prism

before:
  hooks:
    - deploy/release/notices.sh build/third-party
    - deploy/release/shell-files.sh build

builds:
  - &build
    id: linux-amd64
    main: ./cmd/prism
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/prometheus/common/version.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64_v1]
  - <<: *build
    id: others
    targets: [linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0]
    # Each platform takes minutes to compile, and the installation check needs only the first.
    skip: '{{ isEnvSet "PRISM_LINUX_AMD64_ONLY" }}'

archives:
  - wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - NOTICE
      - docs
      - deploy/grafana
      - deploy/helm
      - deploy/kubernetes
      - deploy/prometheus
      - deploy/rules
      - {src: build/third-party, dst: third-party}
      - {src: build/completions, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: '{{ envOrDefault "PRISM_MAINTAINER" "unset" }}'
    section: net
    description: |-
      forecasting functions for Prometheus's query language
      prism is a proxy in front of Prometheus. It adds prism_forecast() and its
      siblings to PromQL, for dashboards, alerts and autoscalers.
    dependencies: [adduser, init-system-helpers]
    recommends: [ca-certificates]
    suggests: [prometheus]
    contents:
      - {src: deploy/debian/prism.service, dst: /lib/systemd/system/prism.service}
      - {src: deploy/debian/prism.default, dst: /etc/default/prism, type: config}
      - {dst: /etc/prism, type: dir}
      - {src: build/completions/prism.bash, dst: /usr/share/bash-completion/completions/prism}
      - {src: build/completions/_prism, dst: /usr/share/zsh/vendor-completions/_prism}
      - {src: build/prism.1.gz, dst: /usr/share/man/man1/prism.1.gz}
      - {src: NOTICE, dst: /usr/share/doc/prism/copyright}
      - {src: README.md, dst: /usr/share/doc/prism/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/prism/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/prism/docs, type: tree}
      - {src: build/third-party, dst: /usr/share/doc/prism/third-party, type: tree}
      # Not under doc, which some systems leave out and no running program may depend on.
      - {src: deploy/grafana, dst: /usr/share/prism/grafana, type: tree}
      - {src: deploy/prometheus, dst: /usr/share/prism/prometheus, type: tree}
      - {src: deploy/rules, dst: /usr/share/prism/rules, type: tree}
    scripts:
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm
      postremove: deploy/debian/postrm

changelog:
  disable: true # CHANGELOG.md is written by hand.

release:
  disable: true # The files stay in dist/.
