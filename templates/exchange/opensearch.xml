<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Cyclades</ShortName>
  <Description>{% site_address as address %}{% blocktranslate %}Search the catalogue at {{ address }}{% endblocktranslate %}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{% site_address "/static/logo.svg" %}</Image>
  <Url type="text/html" method="get" template="{% site_address '/search/' %}?q={searchTerms}"/>
</OpenSearchDescription>
