import io

from arro3.io import read_parquet


def parquet_rows(content):
    return read_parquet(io.BytesIO(content)).read_all().to_struct_array().to_pylist()
