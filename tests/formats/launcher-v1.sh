#!/bin/sh
# Written by `umpire init`, format 1. Run that again if Umpire or its Python moves.
exec /opt/example/bin/python -I -S -c 'import sys; sys.path += ['"'"'/opt/example/src'"'"', '"'"'/opt/example/site-packages'"'"']; from umpire.hook import main; main(sys.argv[1])' "$1"
