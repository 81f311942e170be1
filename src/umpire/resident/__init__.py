"""The warm process behind the hook, and the launcher that calls it. `docs/resident.md` describes the protocol.

It only saves time: all state stays in the ledger, and a call gets the same answer without it. It knows neither
the guard nor any harness. `umpire.hook` hands it the function that answers a call.
"""
