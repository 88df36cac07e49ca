"""Tables that stand on their side, below settings or codes, or deep inside a JSON document."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from mireg import FileNote, InputError

pytestmark = pytest.mark.filterwarnings("ignore::mireg.FileNote")

TABLE = pd.DataFrame({"u": [0.5, 1.5, 2.25, 4.0], "v": [3.5, -1.0, 2.5, 0.25]})
COLUMNS, ROWS = TABLE.to_dict("list"), TABLE.to_numpy().tolist()


@pytest.mark.parametrize(
    "document",
    [
        *(json.loads(TABLE.to_json(orient=each)) for each in ("split", "index", "columns")),
        {**COLUMNS, "sites": [{"name": "north"}], "units": ["m", "s"]},
        {"result": {"count": 4, "records": TABLE.to_dict("records")}},
        {"hourly_units": {"u": "m", "v": "s"}, "hourly": COLUMNS},
        {"fields": [{"id": "u"}, {"id": "v"}], "records": ROWS},
        [["u", "v"], *ROWS],
    ],
)
def test_json_gives_its_longest_table(read, document):
    assert read(json.dumps(document)).to_dict("list") == COLUMNS


def test_json_columns_of_different_lengths_are_refused(read):
    with pytest.raises(InputError, match="'v' has 3 rows"):
        read(json.dumps({"u": COLUMNS["u"], "v": COLUMNS["v"][:3]}))


def test_records_with_keys_of_their_own_cost_only_the_wanted_columns(read):
    content = json.dumps([{"u": i, f"key{i}": 1} for i in range(20_000)])
    assert read(content, ["u", "key7"]).count().tolist() == [20_000, 1]
    with pytest.raises(InputError, match="Name the columns"):
        read(content)


@pytest.mark.parametrize("codes", ["Transform:,5,2\n", "factors,0,1\ntransform,5,2\n"])
@pytest.mark.parametrize("columns", [None, ["u", "v"]])
def test_rows_of_codes_under_the_header_are_no_data(read, codes, columns):
    rows = "".join(f"1980-0{month}-01,{month}.5,0.{month}\n" for month in range(1, 9))
    assert read(f"month,u,v\n{codes}{rows}", columns)["u"].tolist() == [*np.arange(1.5, 9)]


def test_settings_above_a_table_are_no_header(read):
    settings = "PLACE,Town,50.0\nDESIGN,1,2.5,2.5,2.5,2.5,2.5\nNOTE,none\n"
    rows = "".join(f"1995,{hour},A7,0.{hour}\n" for hour in range(1, 9))
    assert read(settings + rows)["1"].tolist() == list(range(1, 9))


@pytest.mark.parametrize("names", ["# Labels:= u\tv", "#Fields: u\tv", "% Columns: u\tv"])
@pytest.mark.parametrize("separator", "\t ,")
def test_names_in_a_captioned_comment(read, names, separator):
    lines = ["# Logger", names, *(f"{u}\t{v}" for u, v in ROWS)]
    assert read("\n".join(lines).replace("\t", separator)).to_dict("list") == COLUMNS


def test_colour_codes_and_padding_make_no_new_label(column):
    assert column(["oak", "\x1b[32moak\x1b[0m", "oak\0", *["elm"] * 20]).nunique() == 2


def test_flags_are_dropped_but_units_are_not(column):
    with pytest.warns(FileNote, match="'1.5 e'"):
        values = column(["1.5 e", "2.5 ", ": c", ":", "4 bep", "5"])
    assert values.fillna(0).tolist() == [1.5, 2.5, 0, 0, 4, 5]
    assert column(["1.5 p", "2.5 p", "3.5 e"]).tolist() == [1.5, 2.5, 3.5]
    assert column(["5 ns", "3 us", "2 s"]).dtype == "category"


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["1970 Q2", "1970 Q4", "1971 Q1"], ["1970-04", "1970-10", "1971-01"]),
        (["Q2/1970", "1970q4", "1971-Q1"], ["1970-04", "1970-10", "1971-01"]),
        (["1970M02", "1970M11"], ["1970-02", "1970-11"]),
        (["20180101:0000", "20180101:1310"], ["2018-01-01 00:00", "2018-01-01 13:10"]),
        (["20180101 09:00:05", "2018-01-02_1310"], ["2018-01-01 09:00:05", "2018-01-02 13:10"]),
    ],
)
def test_quarters_and_compact_times_are_dates(column, cells, dates):
    assert column(cells).tolist() == list(map(pd.Timestamp, dates))


@pytest.mark.parametrize("at", [0, 4, 8])
def test_a_stray_word_among_quarters_is_named_wherever_it_stands(column, at):
    cells = [f"{1970 + i // 4} Q{1 + i % 4}" for i in range(9)]
    cells[at] = "pending"
    with pytest.raises(InputError, match="'pending'"):
        column(cells)


def test_transposing_names_the_columns_by_the_first(read):
    content = "gene\tabout\ts1\ts2\ts3\ts4\n"
    content += "".join(f"{k}\tA gene\t" + "\t".join(map(str, v)) + "\n" for k, v in COLUMNS.items())
    assert read(content, transpose=True).to_dict("list") == COLUMNS
    assert read(content, ["V"], transpose=True).to_dict("list") == {"v": COLUMNS["v"]}
    with pytest.raises(InputError, match="--transpose"):
        read(content, ["u"])
    stream = io.BytesIO()
    np.save(stream, TABLE.to_numpy().T)
    assert read(stream.getvalue(), ["1"], transpose=True)["1"].tolist() == COLUMNS["v"]


def test_transposing_keeps_a_row_of_labels(read):
    genes = "".join(f"g{i};1,5;{i};NA\n" for i in range(6))
    table = read(f"id;s1;s2;s3\nclass;ill;well;ill\n{genes}", ["class", "g4"], transpose=True)
    assert table["class"].tolist() == ["ill", "well", "ill"]
    assert table["g4"].dropna().tolist() == [1.5, 4]


def test_a_lenient_reading_leaves_an_odd_column_empty(read):
    content = "id,u\n" + "".join(f"{200 + i}{'a' * (i == 7)},0.{i}\n" for i in range(30))
    table = read(content, lenient=True)
    assert table.count().tolist() == [0, 30]
    assert "row 9 has '207a'" in table.attrs["unreadable"]["id"]


@pytest.mark.filterwarnings("ignore")
def test_a_cover_of_several_columns_is_passed_over(read):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream, engine="openpyxl") as book:
        cover = pd.DataFrame([["Changed", 2021, ""], ["Contents", "Unit", "Frequency"]])
        cover.to_excel(book, sheet_name="Summary", index=False, header=False)
        TABLE.to_excel(book, sheet_name="First", index=False)
        TABLE.add_prefix("other ").to_excel(book, sheet_name="Second", index=False)
    assert read(stream.getvalue()).to_dict("list") == COLUMNS
    assert read(stream.getvalue(), ["other u"]).shape == (4, 1)


def test_arff_dates_follow_their_declared_format_and_rows_their_attributes(read):
    head = '@relation r\n@attribute t date "dd/MM/yyyy HH:mm"\n@attribute u numeric\n@data\n'
    assert read(head + '"01/04/2001 00:15",2\n?,3')["t"][0] == pd.Timestamp("2001-04-01 00:15")
    with pytest.raises(InputError, match="row 2 has 3 cells"):
        read(head + "?,2\n?,3,4")
