import threading
import time

from django.db import connection, transaction

from core import counters


def test_a_writer_goes_next_beside_one_that_never_pauses(transactional_db):
    stop, began = threading.Event(), threading.Event()

    def harvest():
        while not stop.is_set():
            with transaction.atomic():
                counters.add("harvest", 1)
                began.set()
                time.sleep(0.1)
        connection.close()

    thread = threading.Thread(target=harvest)
    thread.start()
    try:
        for _ in range(3):
            began.clear()
            began.wait()
            before = counters.read("harvest")
            with transaction.atomic():
                assert counters.read("harvest") - before <= 3
    finally:
        stop.set()
        thread.join()
