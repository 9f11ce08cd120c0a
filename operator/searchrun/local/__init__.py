"""The engine on this machine, over worker processes and a folder."""
