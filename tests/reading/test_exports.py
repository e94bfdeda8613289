"""Simulated data under the headers of real shops', review sites' and survey tools' exports."""

import io

import numpy as np
import pandas as pd
import pytest

from qviz.reading import File
from tests.reading.answering import right_or_asked

RNG = np.random.default_rng(7)
USERS, ITEMS = np.nonzero(RNG.random((25, 12)) < 0.45)
N = len(USERS)
VALUES = RNG.choice([1, 2, 3, 4, 5], N, p=[0.1, 0.1, 0.2, 0.3, 0.3])
WHEN = pd.Timestamp("2025-03-01") + pd.to_timedelta(USERS * 29, "h")  # each person has one order
NAMES = np.array(
    [f"{colour} {thing}" for colour in ("Amber", "Blue", "Green") for thing in ("Mug", "Cap", "Bag", "Pen")]
)
PRICES = (ITEMS * 2.5 + 4.99).round(2)
WORDS = np.array(["Very dissatisfied", "Somewhat dissatisfied", "Neither satisfied nor dissatisfied",
                  "Somewhat satisfied", "Very satisfied"])  # fmt: skip


def each(pattern, numbers):
    return [pattern.format(number) for number in numbers]


def some(*values, n=N):
    return np.random.default_rng(len(values) + n).choice(values, n)


def csv(columns, name="export.csv", before="", after="", **how):
    return File(name, (before + pd.DataFrame(columns).to_csv(index=False, **how) + after).encode())


def grid(pattern, words=None):
    """A column for each item, with gaps."""
    cells = np.full((25, 12), "", object)
    cells[USERS, ITEMS] = VALUES if words is None else words[VALUES - 1]
    return {pattern.format(name=name, n=n + 1): cells[:, n] for n, name in enumerate(NAMES)}


def etsy():
    return csv({
        "Sale Date": WHEN.strftime("%m/%d/%y"), "Item Name": NAMES[ITEMS], "Buyer": each("Buyer {0} (b{0})", USERS),
        "Quantity": VALUES, "Price": PRICES, "Coupon Code": some("", "", "SPRING"), "Discount Amount": some(0, 1.5),
        "Order Shipping": 4.5, "Item Total": PRICES * VALUES, "Currency": "USD",
        "Transaction ID": 3_000_000_000 + np.arange(N), "Listing ID": 900_000_000 + ITEMS * 37,
        "Date Paid": WHEN.strftime("%m/%d/%Y"), "Ship Name": each("Recipient {}", USERS), "Ship Country": "Canada",
        "Order ID": 2_000_000_000 + USERS, "Variations": some("Size:S", "Size:M", ""), "Order Type": "online",
        "Payment Type": "online_cc", "VAT Paid by Buyer": 0, "SKU": np.where(ITEMS % 3, each("S-{}", ITEMS), ""),
    })  # fmt: skip


def amazon_seller():
    return csv({
        "order-id": each("058-3563777-55{:05}", USERS), "order-item-id": each("0583563{:06}", range(N)),
        "purchase-date": WHEN.strftime("%Y-%m-%dT%H:%M:%S+00:00"), "payments-date": WHEN.strftime("%Y-%m-%dT%H:%M:%S+00:00"),
        "buyer-email": each("a{}@example.com", USERS), "buyer-name": each("Buyer {}", USERS % 22),
        "buyer-phone-number": 5_550_100 + USERS, "sku": each("sku{}", ITEMS), "product-name": NAMES[ITEMS],
        "quantity-purchased": VALUES, "currency": "GBP", "item-price": PRICES * VALUES, "item-tax": 0,
        "shipping-price": some(0, 2.99), "ship-service-level": some("Standard", "Expedited"),
    }, "orders.txt", sep="\t")  # fmt: skip


def ebay():
    columns = {
        "Sales Record Number": 100 + USERS, "Order Number": each("13-14975-{:05}", USERS),
        "Buyer Username": each("b_{}", USERS), "Buyer Name": each("Buyer {}", USERS),
        "Buyer Email": each("x{}@example.com", USERS), "Buyer Note": "", "Buyer Country": "Ireland",
        "Item Number": 397_424_275_000 + ITEMS, "Item Title": NAMES[ITEMS], "Custom Label": "",
        "Sold Via Promoted Listings": some("Yes", "No"), "Quantity": VALUES, "Sold For": each("${}", PRICES),
        "Sale Date": WHEN.strftime("%b-%d-%y"), "Feedback Left": some("Yes", "No", "No"),
        "Feedback Received": some("Positive", "", "", ""), "Transaction ID": 10_085_125_720_000 + np.arange(N),
    }  # fmt: skip
    return csv(columns, before="," * 16 + "\n", after=f"\n{N},record(s) downloaded,\nSeller ID : shop\n")


def square():
    return csv({
        "Date": WHEN.strftime("%Y-%m-%d"), "Time": WHEN.strftime("%H:%M:%S"), "Time Zone": "Dublin",
        "Category": np.where(ITEMS % 4, "Gifts", "Kitchen"), "Item": NAMES[ITEMS], "Qty": VALUES * 1.0,
        "Price Point Name": "Regular", "SKU": "", "Gross Sales": each("${}", PRICES), "Discounts": "$0.00",
        "Transaction ID": each("T{}x", USERS), "Payment ID": each("P{}x", USERS), "Device Name": some("Till 1", "Till 2"),
        "Notes": "", "Event Type": "Payment", "Location": "High Street", "Customer ID": each("C{}Z", USERS),
        "Customer Name": each("Buyer {}", USERS), "Customer Reference ID": "", "Unit": "ea", "Count": VALUES,
    })  # fmt: skip


def judge_me():
    return csv({
        "title": some("Great", "Fine", "As described", ""), "body": each('It came on day {}, "as promised".\nThanks', range(N)),
        "rating": VALUES, "review_date": WHEN.strftime("%Y-%m-%d %H:%M:%S UTC"), "source": some("email", "web"),
        "curated": some("ok", "not-yet"), "reviewer_name": np.where(USERS % 4, each("Name {}", USERS), "Anonymous"),
        "reviewer_email": each("r{}@example.com", USERS), "product_id": 7_000_000_000_000 + ITEMS,
        "product_handle": each("thing-{}", ITEMS), "reply": "", "picture_urls": "", "ip_address": "", "location": "",
    })  # fmt: skip


def personalize():
    """Each step of interest is one more click, and the fifth is a purchase."""
    rows = np.repeat(np.arange(N), VALUES)
    step = np.arange(len(rows)) - np.repeat(np.cumsum(VALUES) - VALUES, VALUES)
    interactions = {
        "USER_ID": USERS[rows], "ITEM_ID": ITEMS[rows], "EVENT_TYPE": np.where(step == 4, "purchase", "click"),
        "EVENT_VALUE": np.where(step == 4, PRICES[rows], np.nan), "TIMESTAMP": 1_543_631_760 + np.arange(len(rows)),
        "DEVICE": some("tablet", "phone", n=len(rows)),
    }  # fmt: skip
    items = {"ITEM_ID": range(12), "PRICE": np.arange(12) + 0.99, "CATEGORY_L1": ["Home|Gifts", "Wear"] * 6}
    users = {"USER_ID": range(25), "AGE": 20 + np.arange(25), "MEMBERSHIP_STATUS": some("Frequent", "New", n=25)}
    return [csv(interactions, "interactions.csv"), csv(items, "items.csv"), csv(users, "users.csv")]


def typeform():
    times = dict.fromkeys(["Start Date (UTC)", "Submit Date (UTC)"], each("2026-01-{:02} 10:00:00", range(1, 26)))
    return csv({
        "#": each("068127e3d5e9ca5f{:04x}", range(25)), **grid("How would you rate the {name}?"),
        "How likely are you to recommend us to a friend?": some(*range(11), n=25), "Response Type": "completed",
        **times, "Network ID": each("9f{:04x}c", range(25)), "Tags": "",
    })  # fmt: skip


def microsoft_forms():
    times = pd.date_range("2026-02-01", periods=25, freq="7h")
    columns = {"ID": range(1, 26), "Start time": times, "Completion time": times, "Email": "anonymous", "Name": ""}
    buffer = io.BytesIO()
    pd.DataFrame(columns | {"Your team": some("Sales", "Support", n=25)} | grid("{name}", WORDS)).to_excel(
        buffer, index=False
    )
    return File("form.xlsx", buffer.getvalue())


def limesurvey():
    return csv({
        "id": range(1, 26), "submitdate": each("2026-01-{:02} 10:00:00", range(1, 26)), "lastpage": some(2, 3, 3, n=25),
        "startlanguage": "en", "seed": 1_000_003 * np.arange(100, 125), **grid("G01Q02[SQ{n:03}]"),
        "G02Q01": some("AO01", "AO02", n=25), "interviewtime": np.linspace(61.2, 400.9, 25).round(2),
    }, quoting=1)  # fmt: skip


def amazon_reviews():
    reviews = pd.DataFrame({
        "rating": VALUES * 1.0, "title": some("Great", "Fine"), "text": each("Words {}", range(N)), "images": [[]] * N,
        "asin": each("B0{:08}", ITEMS), "parent_asin": each("B1{:08}", ITEMS), "user_id": each("AG{}K", USERS),
        "timestamp": 1_588_687_728_923 + USERS, "helpful_vote": some(0, 0, 1, 7), "verified_purchase": some(True, False),
    })  # fmt: skip
    meta = pd.DataFrame({
        "main_category": "Home", "title": NAMES, "average_rating": np.linspace(3.1, 4.8, 12), "rating_number": range(12),
        "price": None, "store": ["North", "South"] * 6, "categories": [["Home", "Gifts"], ["Wear"]] * 6,
        "details": [{"Colour": "Red"}, {"Weight": "1 kg"}] * 6, "parent_asin": each("B1{:08}", range(12)),
    })  # fmt: skip
    frames = {"Home.jsonl": reviews, "meta_Home.jsonl": meta}
    return [File(name, frame.to_json(orient="records", lines=True).encode()) for name, frame in frames.items()]


@pytest.mark.parametrize(
    ("export", "kind", "values", "has_names"),
    [
        (etsy, "counts", VALUES, True),
        (amazon_seller, "counts", VALUES, True),
        (ebay, "counts", VALUES, True),
        (square, "counts", VALUES, True),
        (judge_me, "ratings", VALUES, False),
        (personalize, "counts", np.where(VALUES == 5, 4 + 10, VALUES), False),
        (typeform, "ratings", VALUES, True),
        (microsoft_forms, "ratings", VALUES - 1, True),
        (limesurvey, "ratings", VALUES, False),
        (amazon_reviews, "ratings", VALUES, True),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_an_export_is_read_rightly_or_asked_about(export, kind, values, has_names):
    def profiles(rows, values):
        """Each owner's values, whatever the owners are called."""
        return sorted(pd.Series(values).groupby(rows).agg(sorted))

    def is_right(data):
        return (
            data.scale.kind == kind
            and profiles(data.user_rows, data.values) == profiles(USERS, values)
            and profiles(data.item_rows, data.values) == profiles(ITEMS, values)
            and (not has_names or set(data.items["name"]) == set(NAMES))
        )

    assert len(right_or_asked(export(), is_right)) <= 2
