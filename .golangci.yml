version: "2"

run:
  # Lint the tests that need outside programs too.
  build-tags: [outside, allagents, bench, fixture, mutants, trial]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    thelper:
      # The functions in a table of subtests are no helpers: marking them would hide the failing line.
      test: {begin: false}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Unchecked Close and Print; every file that must be durable checks its own.
    presets: [std-error-handling]
    rules:
      # The store keeps its statements prepared until it closes.
      - {path: internal/sqlstore/, linters: [sqlclosecheck], text: Rows/Stmt/NamedStmt was not closed}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
