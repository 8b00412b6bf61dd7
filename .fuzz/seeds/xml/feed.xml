<rss><channel><item><title>a</title><link>/a</link><pubDate>Thu, 18 Jun 2026 00:15:00 GMT</pubDate></item><item><title>b</title></item></channel></rss>
