name: Plan

on:
  pull_request:
    paths: ["specs/**"]

permissions: {}

concurrency:
  group: plan-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write # to sign in to AWS
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Install specdrop
        env:
          VERSION: ${{ vars.SPECDROP_VERSION }}
        run: go install "github.com/specdrop/specdrop/cmd/specdrop@$VERSION"

      # GitHub gives a fork's pull request no token to sign in with, so that gets the offline check alone.
      - name: Validate
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: specdrop validate specs

      - id: aws
        if: github.event.pull_request.head.repo.full_name == github.repository
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.SPECDROP_PLAN_ROLE }}
          aws-region: ${{ vars.SPECDROP_REGION }}
      - name: Plan
        if: steps.aws.outcome == 'success'
        env:
          SPECDROP_BUCKET: ${{ vars.SPECDROP_BUCKET }}
        run: specdrop plan specs --prune --format markdown >"$RUNNER_TEMP/plan.md"

      # A plan with errors fails its step, and still makes a comment.
      - name: Comment
        if: ${{ !cancelled() && steps.aws.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          plan="$RUNNER_TEMP/plan.md"
          [ -s "$plan" ] || echo "specdrop made no plan. The job's log says why." >"$plan"
          gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file "$plan"
