#!/usr/bin/env python3
from argumark.cli import main

if __name__ == "__main__":
    main()
