version: "2"

run:
  build-tags: [bench, install, integration]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [prism]

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - sloglint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    sloglint:
      static-msg: true
      key-naming-case: snake
    depguard:
      # Tests may join any packages; the product joins them in cmd/prism alone.
      rules:
        web:
          files: ["**/web/**", "!$test"]
          deny:
            - {pkg: prism/remote, desc: web reaches the upstream's data through promql}
        promql:
          files: ["**/promql/**", "!$test"]
          deny:
            - {pkg: prism/remote, desc: promql reads through history.Source and storage.Queryable}
            - {pkg: prism/web, desc: promql knows nothing of HTTP}
        remote:
          files: ["**/remote/**", "!$test"]
          deny:
            - {pkg: prism/promql, desc: remote only fetches}
            - {pkg: prism/forecaster, desc: remote only fetches}
        cache:
          files: ["**/cache/**", "!$test"]
          deny:
            - {pkg: prism/web, desc: cache wraps any history.Source}
            - {pkg: prism/promql, desc: cache wraps any history.Source}
            - {pkg: prism/remote, desc: cache wraps any history.Source}
        forecaster:
          files: ["**/forecaster/**", "!$test"]
          deny:
            - {pkg: github.com/prometheus, desc: "forecaster is numbers in, numbers out"}
            - {pkg: net/http, desc: "forecaster is numbers in, numbers out"}
        advisor:
          files: ["**/advisor/**", "!$test"]
          deny:
            - {pkg: prism/promql, desc: advisor stands apart from the proxy}
            - {pkg: prism/web, desc: advisor stands apart from the proxy}
