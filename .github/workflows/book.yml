# Runs every check, then publishes the book from main. In the repository's settings, set the source
# of GitHub Pages to "GitHub Actions".
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # a test looks up the commits that records name
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: sudo apt-get update && sudo apt-get install -y coq
      - run: make test
      - uses: actions/upload-pages-artifact@v4
        with:
          path: book/_build/html

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  # The build makes these notebooks only if book/_config.yml has the repository's address.
  colab:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    concurrency: colab
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: github-pages
      - name: Push the notebooks for Colab to the branch colab
        env:
          REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}
        run: |
          tar -xf artifact.tar
          test -d colab || exit 0
          cd colab
          git init --quiet --initial-branch colab
          git add .
          git -c user.name=github-actions -c user.email=actions@github.com commit --quiet -m "Build from $GITHUB_SHA"
          git push --force "$REMOTE" colab
