version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
  settings:
    gosec:
      # Running the programs and reading the files that the user names is the job of these tools.
      excludes: [G204, G304, G702, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
