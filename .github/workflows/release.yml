name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - name: Check that the tag is the version in source
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version schema.json)"
      - run: make dist
      - name: Publish the archives and packages
        run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Tag the Go SDK's module
        run: git push origin "HEAD:refs/tags/sdk/$GITHUB_REF_NAME"
