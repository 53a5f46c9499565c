"""Reading what pictures and PDFs say: their words, and the links in their QR codes."""
