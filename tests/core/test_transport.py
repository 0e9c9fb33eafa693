from concurrent.futures import ThreadPoolExecutor

from kombu import Connection


def test_messages_read_while_others_are_written_arrive_whole(tmp_path):
    folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(tmp_path))
    options = {**folders, "polling_interval": 0.001}

    def connect():
        return Connection(transport="core.transport:Transport", transport_options=options)

    def write(start):
        with connect() as connection, connection.SimpleQueue("jobs") as queue:
            for number in range(start, start + 150):
                queue.put({"number": number, "padding": "x" * 100_000})

    with connect() as connection, connection.SimpleQueue("jobs", no_ack=True) as queue:
        with ThreadPoolExecutor() as writers:
            writers.map(write, [0, 150])
            numbers = [queue.get(timeout=20).payload["number"] for _ in range(300)]
        assert sorted(numbers) == list(range(300))
