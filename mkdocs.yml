site_name: Umpire
site_description: Tells coding agents which failures are theirs, blocks fixes that failed, and verifies their work.
site_dir: build/manual
strict: true
use_directory_urls: false # so that it also opens from a disk
extra_css: [manual.css]
theme:
  name: readthedocs
  highlightjs: false # it would be loaded from another host
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start here:
      - What Umpire does: index.md
      - Tutorial: tutorial.md
      - Installing: install.md
      - Glossary: glossary.md
      - upgrading.md
  - How to:
      - how-to/is-this-failure-mine.md
      - how-to/overrule-the-guard.md
      - how-to/ten-tasks-overnight.md
      - how-to/find-the-best-agent.md
  - The guard:
      - guard.md
      - account.md
      - baseline.md
      - scan.md
      - transcripts.md
      - harnesses.md
      - checks.md
      - commit-policy.md
      - sharing.md
      - resident.md
  - Running tasks:
      - run.md
      - verifying.md
      - runs.md
      - arms.md
      - failures.md
      - routing.md
      - agent.md
      - agent-permissions.md
      - flow.md
      - flow-settings.md
      - flow-llm-mux.md
  - Comparing agents:
      - bench.md
      - mining.md
      - scenarios.md
      - sandbox.md
      - evidence.md
      - site.md
      - arenas.md
      - seasons.md
  - Reference:
      - commands.md
      - settings.md
      - api.md
      - storage.md
      - benchmarks.md
      - architecture.md
