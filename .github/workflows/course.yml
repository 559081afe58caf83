name: Course

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      target:
        description: Where to publish, once the tests pass
        type: choice
        options: [nowhere, gh-pages, quarto-pub, posit-connect-cloud, netlify]
        default: nowhere
      all:
        description: Run the slow tests too
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: bash .ci/lint

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Allow the network namespace that the publishing tests run in
        if: runner.os == 'Linux' && inputs.all
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: python run.py test ${{ inputs.all && '--all' || '' }}

  publish:
    if: github.event_name == 'workflow_dispatch' && inputs.target != 'nowhere'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: publish
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          # The workflow's own token cannot reach a second repository (pages_repository in course.yml).
          token: ${{ secrets.PAGES_TOKEN || github.token }}
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Publish
        env:
          TARGET: ${{ inputs.target }}
          QUARTO_PUB_AUTH_TOKEN: ${{ secrets.QUARTO_PUB_AUTH_TOKEN }}
          NETLIFY_AUTH_TOKEN: ${{ secrets.NETLIFY_AUTH_TOKEN }}
          POSIT_CONNECT_CLOUD_ACCESS_TOKEN: ${{ secrets.POSIT_CONNECT_CLOUD_ACCESS_TOKEN }}
          POSIT_CONNECT_CLOUD_REFRESH_TOKEN: ${{ secrets.POSIT_CONNECT_CLOUD_REFRESH_TOKEN }}
          POSIT_CONNECT_CLOUD_ACCOUNT_ID: ${{ secrets.POSIT_CONNECT_CLOUD_ACCOUNT_ID }}
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          python run.py publish "$TARGET"
