import gzip
import json
from collections import Counter

import helpers
import pytest
import spacy
from helpers import normalizer, pipeline, write

from spacy_connorm import ConnormError
from spacy_connorm.corpora import read_corpus, read_docs, to_docs

NOTE = "Café\nnote:\nchest wall pain, antiMS, odd"
# "chest ... pain" is discontinuous, "pain" is nested in it, and "MS" starts inside a token.
PIECES = [[(11, 16), (22, 26)], [(22, 26)], [(32, 34)], [(36, 39)]]
IDS = ["C0000001", "C0000002", "C0000005|C0000006", "CUI-less"]
EXPECTED = [("chest pain", IDS[0]), ("pain", IDS[1]), ("MS", IDS[2]), ("odd", "NIL")]


def mentions(source, *arguments, **options):
    tally = Counter()
    docs = to_docs(
        spacy.blank("en"), read_corpus(source, tally, *arguments, **options), tally, "sc"
    )
    return [
        (mention.written, span.kb_id_)
        for doc in docs
        for span, mention in zip(
            doc.spans["sc"], helpers.mentions(doc, doc.spans["sc"]), strict=True
        )
    ]


def written(pieces):
    return " ".join(NOTE[start:end] for start, end in pieces)


def brat(folder, shift):
    lines = []
    for i, (pieces, ids) in enumerate(zip(PIECES, IDS, strict=True)):
        offsets = ";".join(f"{start + shift} {end + shift}" for start, end in pieces)
        lines.append(f"T{i}\tProblem {offsets}\t{written(pieces)}")
        lines += [
            f"N{i}{j}\tReference T{i} UMLS:{cui}\tname" for j, cui in enumerate(ids.split("|"))
        ]
    write(folder / "a.ann", "\n".join([*lines, "A1\tNegation T1", "#1\tAnnotatorNotes T1\thm"]))


def bars(shift):
    for pieces, ids in zip(PIECES, IDS, strict=True):
        yield "||".join([ids, *(str(edge + shift) for piece in pieces for edge in piece)])


def mcn(folder, shift):
    (folder / "norm").mkdir()
    write(folder / "norm" / "a.norm", "".join(f"N{i}||{x}\r\n" for i, x in enumerate(bars(shift))))


def share(folder, shift):
    write(
        folder / "a.pipe.txt",
        "".join(f"a.txt||Disease_Disorder||{x.lower()}\n" for x in bars(shift)),
    )


@pytest.mark.parametrize("annotate", [brat, mcn, share])
@pytest.mark.parametrize(("line_end", "shift"), [("\n", 0), ("\r\n", 2), ("\r\n", 0), ("\n", 2)])
def test_standoff_formats(tmp_path, annotate, line_end, shift):
    write(tmp_path / "a.txt", NOTE.replace("\n", line_end))
    annotate(tmp_path, shift)
    assert mentions(tmp_path) == EXPECTED


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize(
    ("suffix", "line"), [("ANN", "T1\tC0036572 0 4\tfits\n"), ("NORM", "N0||C0036572||0||4\n")]
)
def test_standoff_files_may_be_gzipped_or_in_capitals(tmp_path, suffix, line, pack):
    write(tmp_path / "A.1.txt", "fits and pain")
    data = gzip.compress(line.encode()) if pack else line.encode()
    (tmp_path / f"A.1.{suffix}{'.gz' * pack}").write_bytes(data)
    assert mentions(tmp_path) == [("fits", "C0036572")]


def test_brat_with_the_id_as_entity_type(tmp_path):
    write(tmp_path / "a.txt", "fits and pain")
    write(
        tmp_path / "a.ann",
        "T1\tHP_0001250 0 4\tfits\nT2\tC0030193 9 13\tpain\nT3\tOther 5 8\tand\n",
    )
    assert mentions(tmp_path / "a.ann") == [
        ("fits", "HP:0001250"),
        ("and", ""),
        ("pain", "C0030193"),
    ]


@pytest.mark.parametrize("shift", [100, 101], ids=["characters", "bytes"])
@pytest.mark.parametrize("suffix", ["xml", "json"])
def test_bioc(tmp_path, suffix, shift):
    annotations = [
        {
            "infons": {"type": "Problem", "identifier": ids},
            "text": written(pieces),
            "locations": [
                {"offset": start + shift, "length": end - start} for start, end in pieces
            ],
        }
        for pieces, ids in zip(PIECES, IDS, strict=True)
    ]
    passages = [
        {"offset": 0, "text": "Title"},
        {"offset": 100, "text": NOTE, "annotations": annotations},
    ]
    as_xml = "".join(
        f"<annotation><infon key='identifier'>{a['infons']['identifier']}</infon>"
        + "".join(
            f"<location offset='{x['offset']}' length='{x['length']}'/>" for x in a["locations"]
        )
        + f"<text>{a['text']}</text></annotation>"
        for a in annotations
    )
    content = {
        "json": json.dumps({"documents": [{"id": "1", "passages": passages}]}),
        "xml": "<!DOCTYPE collection SYSTEM 'BioC.dtd'><collection><document><id>1</id><passage>"
        f"<offset>100</offset><text>{NOTE}</text>{as_xml}</passage></document></collection>",
    }
    assert mentions(write(tmp_path / f"c.{suffix}", content[suffix])) == EXPECTED


def test_xml_entities_are_refused(tmp_path):
    path = write(tmp_path / "c.xml", '<!DOCTYPE c [<!ENTITY a "aa">]><collection>&a;</collection>')
    with pytest.raises(ConnormError, match="entities"):
        mentions(path)


@pytest.mark.parametrize(
    "content",
    [
        "sore head\t007\nouch\t007\nhmm\tNIL\n",
        "007,sore head\n007,ouch\nNIL,hmm\n",
        "007\tPain\tsore head\n007\tPain\touch\nNIL\tOther\thmm\n",
        "sore head;007;Pain\nouch;007;Pain\nhmm;NIL;Other\n",
        "Our list\n\nid,Phrase,CUI\n1,sore head,007\n2,ouch,007\n3,hmm,CUI-less\n",
        "Said,Meant\nsore head,007\nouch,007\nhmm,NIL\n",
    ],
)
def test_phrase_lists(tmp_path, content):
    expected = [("sore head", "007"), ("ouch", "007"), ("hmm", "NIL")]
    assert mentions(write(tmp_path / "list.txt", content)) == expected


def test_an_unclear_list_asks_for_its_columns(tmp_path):
    path = write(tmp_path / "list.tsv", "101\touch\t007\n102\tow\t007\n")
    with pytest.raises(ConnormError, match="--id-column"):
        mentions(path)
    assert mentions(path, id_column="3") == [("ouch", "007"), ("ow", "007")]


def test_convert_loses_no_overlap_and_links_joined_pieces(tmp_path, connorm):
    write(tmp_path / "a.txt", NOTE)
    brat(tmp_path, 0)
    output = connorm("convert", tmp_path, tmp_path / "gold.spacy").out
    assert '1  overlapping mentions (only in the span group "sc")' in output
    nlp = pipeline(write(tmp_path / "t.csv", "id,name\n1,chest pain\n2,chest wall pain\n"))
    [doc] = read_docs(tmp_path / "gold.spacy", nlp.vocab)
    assert (len(doc.ents), len(doc.spans["sc"])) == (3, 4)
    assert normalizer(nlp).predict([doc])[0][0].cui == "1"


@pytest.mark.slow
def test_the_split_is_by_document_and_seeded(tmp_path, connorm):
    source = write(tmp_path / "list.tsv", "".join(f"phrase {i % 20}\tC{i}\n" for i in range(40)))

    def split(seed):
        assert connorm(
            "convert", source, tmp_path / "out", "--split", "80,10,10", "--seed", seed
        ).ok
        paths = [tmp_path / "out" / f"{name}.spacy" for name in ("train", "dev", "test")]
        return [{doc.text for doc in read_docs(path, spacy.blank("en").vocab)} for path in paths]

    assert list(map(len, split(1))) == [16, 2, 2]
    assert split(1) == split(1) != split(2)
    assert "earlier split" in connorm("convert", source, tmp_path / "out", "--split", "4,1").error


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("C0000001\tflu\nC0000003\tcode\n", [("flu", "C0000001"), ("code", "C0000003")]),
        ("cui,name,said\n1,Influenza,flu\n2,Gout,toe\n", [("flu", "1"), ("toe", "2")]),
        ("text,cui\nflu,C1;C2\nodd,N/A\n", [("flu", "C1|C2"), ("odd", "")]),
    ],
)
def test_lists_that_are_easy_to_misread(tmp_path, content, expected):
    assert mentions(write(tmp_path / "list.txt", content)) == expected


def test_row_numbers_are_not_taken_for_concept_ids(tmp_path):
    with pytest.raises(ConnormError, match="--id-column"):
        mentions(write(tmp_path / "list.csv", "id,text,concept\n1,flu,C0021400\n"))


def test_one_offset_inside_a_token_does_not_move_the_line_ends(tmp_path):
    write(tmp_path / "a.txt", "a\nb\nc\nd\nHas HTNx3 yrs")
    assert mentions(write(tmp_path / "a.norm", "N1||C1||12||15")) == [("HTN", "C1")]


def test_a_file_that_is_passed_over_is_counted(tmp_path, connorm):
    write(tmp_path / "a.txt", "1|t|flu\n1\t0\t3\tflu\tD\tC1\n")
    write(tmp_path / "b.txt", "# export\n")
    assert (
        "1  files that are not pubtator" in connorm("convert", tmp_path, tmp_path / "o.spacy").out
    )
