"""What the model can do. A tool checks its arguments and plans an `Action`; the toolbox decides if that runs."""
