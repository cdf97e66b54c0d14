name: Bundle

on:
  workflow_dispatch:
  push:
    tags: ["v*"]
  pull_request:
    paths: ["installer/**", "tests/bundle/**", "tests/check_bundle.sh", ".github/workflows/bundle.yml"]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The bundle runs where glibc is at least as new as here. The check needs namespaces and mounts.
    container:
      image: python:3.11-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
      - name: Install the tools
        run: |
          apt-get update -qq
          apt-get install -y -qq debootstrap imagemagick iproute2 postgresql xdotool xvfb \
            libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0
          pip install uv
          uv pip install --system --constraints constraints.txt --group dev --editable .
      - run: python -m installer.bundle
      - run: bash tests/check_bundle.sh
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/*.tar.gz
          if-no-files-found: error

  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    env:
      # Short, since Boost's paths are long.
      SIGHTCAST_BUILD_CACHE: C:\stan
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Inno Setup
        run: |
          if (-not (Get-Command iscc -ErrorAction SilentlyContinue)) { choco install innosetup -y }
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\Inno Setup 6"
      - run: pip install uv
      - run: uv pip install --system --constraints constraints.txt --group dev --editable .
      - run: python -m installer.bundle
      - run: python -m pytest -n 0 tests/bundle/check_commands.py tests/bundle/check_windows.py
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/*-setup.exe
          if-no-files-found: error
