"""What changed in a project: tree snapshots, syntax fingerprints, patches and shell writes."""
