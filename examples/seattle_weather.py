"""How much of what links two readings of Seattle's weather is only the season?"""

from pathlib import Path

import pandas as pd

import mireg

weather = pd.read_csv(Path(__file__).parent / "data" / "seattle-weather.csv", parse_dates=["date"])
month = mireg.labels(weather["date"].dt.month)

overall = mireg.mutual_info(weather["temp_min"], weather["temp_max"])
within_month = mireg.mutual_info(weather["temp_min"], weather["temp_max"], given=month)
print(f"A night's low tells {overall:.2f} nats about the day's high.")
print(f"To someone who knows the month, it tells {within_month:.2f}.")

# Weather lasts for days, so the rows are not independent. The test allows for that by itself.
rain_test = mireg.independence_test(weather["precipitation"], weather["temp_max"], given=month)
print(f"\nIs rain linked with the day's high within a month? p = {rain_test.pvalue:.3f}")
print(f"({rain_test.reason})")
