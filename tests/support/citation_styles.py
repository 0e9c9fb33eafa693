def make_style(layout, macros="", title="Lab style"):
    """A CSL style whose citation has `layout`, and which has no bibliography."""
    return f"""<?xml version="1.0" encoding="utf-8"?>
<style xmlns="http://purl.org/net/xbiblio/csl" class="note" version="1.0">
  <info><title>{title}</title><id>lab</id><updated>2020-01-01T00:00:00+00:00</updated></info>
  {macros}
  <citation><layout>{layout}</layout></citation>
</style>""".encode()
