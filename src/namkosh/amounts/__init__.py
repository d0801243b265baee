"""The grammar of amounts, dates and times: lexer, number parser, rules and values."""
