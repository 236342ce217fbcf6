name: Push

on:
  push:
    branches: [main]
    paths: ["specs/**"]

permissions: {}

# Two pushes at once could leave some files of each.
concurrency:
  group: push
  cancel-in-progress: false

jobs:
  push:
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    permissions:
      contents: read
      id-token: write # to sign in to AWS
    steps:
      # The branch's newest commit, so that running an old job again does not undo later merges.
      - uses: actions/checkout@v5
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Install specdrop
        env:
          VERSION: ${{ vars.SPECDROP_VERSION }}
        run: go install "github.com/specdrop/specdrop/cmd/specdrop@$VERSION"

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.SPECDROP_PUSH_ROLE }}
          aws-region: ${{ vars.SPECDROP_REGION }}

      # The role's session lasts an hour. Exit status 3 is a wait, which this job has no right to end.
      - name: Push
        env:
          SPECDROP_BUCKET: ${{ vars.SPECDROP_BUCKET }}
        run: |
          code=0
          specdrop push specs --prune --wait --timeout 50m || code=$?
          [ "$code" = 3 ] || exit "$code"
          echo "::warning::A spec is still waiting. The log says for what."
