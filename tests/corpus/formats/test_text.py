from namkosh.corpus import read_examples


def test_paragraphs_keep_their_line_breaks_and_first_line(write_file):
    examples = read_examples(write_file("a.txt", "\nরাজু কাল\r\nভোলা যাবে।\n \n\nআজ বৃষ্টি"), "paragraphs")
    assert [(example.place.line, example.text) for example in examples] == [(2, "রাজু কাল\nভোলা যাবে।"), (6, "আজ বৃষ্টি")]
