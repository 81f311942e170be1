"""Dead ends: how a failed fix is measured, recognised when it comes again, and retired."""
