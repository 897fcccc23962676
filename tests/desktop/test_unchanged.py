import pytest
from PIL import Image


def test_a_replaced_file_that_waits_to_be_read_is_not_taken_for_its_old_photo(desk):
    file = desk.put("a.jpg")
    desk.index()
    old = desk.photo(file)
    desk.client.pause()
    desk.put("a.jpg", 1)
    desk.queue()
    desk.client.library.confirm(file, ["keepsake"])
    assert desk.sql("SELECT photo FROM corrections") == [desk.photo(file)] != [old]


@pytest.mark.parametrize("between", ["moved", "damaged", "another picture"])
def test_a_corrected_photo_is_found_again_by_its_name_and_looks(desk, between):
    desk.put("kept.jpg", 2)
    file = desk.put("inbox/a.jpg")
    desk.index()
    desk.client.library.confirm(file, ["keepsake"])
    if between == "damaged":
        file.write_bytes(b"no picture")
        desk.index()
    else:
        file.unlink()
        file = desk.root / "a.jpg"
    Image.open(desk.pictures[between == "another picture"]).save(file, "JPEG", quality=97)
    desk.index()
    assert desk.found("keepsake") == ([] if between == "another picture" else [str(file)])
