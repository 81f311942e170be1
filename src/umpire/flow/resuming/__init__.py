"""The record of a workflow that has not succeeded yet, from which `--resume` takes the finished steps."""
