"""The restorer and the guard behind HTTP. It needs the `serve` extra.

One front process has the routes (`app`), the senders' memory and the metrics. Its `pool` shares the requests among
`worker` processes, each of which loads the guard from a `recipe`. The `supervisor` starts those, and replaces them all
when the guard's files change.
"""
