"""The commands on a fleet: trials, races, evidence and the site."""
