"""The example that ends a page of help."""

import click


def write_example(formatter: click.HelpFormatter, example: str) -> None:
    """It is not wrapped, so that it can be copied."""
    with formatter.section("Example"):
        for line in example.splitlines():
            formatter.write(f"  {line}\n")
