version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      ignore-rules: [analyses]
    depguard:
      rules:
        analysis:
          files: ["**/analysis/**", "!$test"]
          deny:
            - {pkg: github.com/perfnb/perfnb/runners, desc: analysis imports no other top-level folder}
            - {pkg: github.com/perfnb/perfnb/exports, desc: analysis imports no other top-level folder}
            - {pkg: github.com/perfnb/perfnb/kernel, desc: analysis imports no other top-level folder}
            - {pkg: github.com/perfnb/perfnb/notebooks, desc: analysis imports no other top-level folder}
            - {pkg: github.com/perfnb/perfnb/internal/host, desc: analysis does no I/O}
            - {pkg: github.com/perfnb/perfnb/internal/store, desc: analysis does no I/O}
            - {pkg: os, desc: analysis does no I/O}
            - {pkg: net, desc: analysis does no I/O}
        runners:
          files: ["**/runners/**"]
          deny:
            - {pkg: github.com/perfnb/perfnb/exports, desc: only kernel joins runners and exports}
            - {pkg: github.com/perfnb/perfnb/kernel, desc: only kernel joins runners and exports}
        exports:
          files: ["**/exports/**", "!$test"]
          deny:
            - {pkg: github.com/perfnb/perfnb/runners, desc: only kernel joins runners and exports}
            - {pkg: github.com/perfnb/perfnb/kernel, desc: only kernel joins runners and exports}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
run:
  allow-serial-runners: true
