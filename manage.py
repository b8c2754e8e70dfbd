#!/usr/bin/env python
from bookwheel.cli import main

main()
