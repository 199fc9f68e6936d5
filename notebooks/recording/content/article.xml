<?xml version="1.0" encoding="UTF-8"?>
<article article-type="research-article">
<front>
<journal-meta><journal-title-group><journal-title>$venue</journal-title></journal-title-group></journal-meta>
<article-meta>
<article-id pub-id-type="doi">$doi</article-id>
<title-group><article-title>$title</article-title></title-group>
<permissions><copyright-statement>Sample data: this paper is invented.</copyright-statement></permissions>
<abstract><p>$abstract</p></abstract>
</article-meta>
</front>
<body>
$sections
</body>
</article>
