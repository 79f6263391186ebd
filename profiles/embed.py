#!/usr/bin/env python3
"""Writes the C source of the stock profiles: embed.py OUTPUT PROFILE..."""

import sys
from pathlib import Path


def row(profile: Path) -> str:
    escaped = "".join(f"\\{byte:03o}" for byte in profile.read_bytes())
    return f'\t{{ "{profile.stem}", "{escaped}" }},\n'


def main(output: str, *profiles: str) -> None:
    rows = "".join(row(Path(profile)) for profile in profiles)
    Path(output).write_text(
        '#include "profiles/stock.h"\n\n'
        f"const struct stock_profile stock_profiles[] = {{\n{rows}\t{{ 0 }},\n}};\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
