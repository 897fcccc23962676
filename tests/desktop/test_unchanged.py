def test_a_replaced_file_that_waits_to_be_read_is_not_taken_for_its_old_photo(desk):
    file = desk.put("a.jpg")
    desk.index()
    old = desk.photo(file)
    desk.client.pause()
    desk.put("a.jpg", 1)
    desk.queue()
    desk.client.library.confirm(file, ["keepsake"])
    assert desk.sql("SELECT photo FROM corrections") == [desk.photo(file)] != [old]
