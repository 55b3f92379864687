"""HTTPS, and a pupil's phone."""

import ipaddress
import re
from datetime import UTC, datetime, timedelta

import cv2
import httpx
import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

import signlab
from signlab.app import address, certificate
from signlab.models.errors import InputError
from tests.browser import TIMEOUT_MS
from tests.service import TOKEN, Service, command, until


def self_signed(folder, name, days=1, passphrase=None):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "signlab test")])
    hosts = x509.SubjectAlternativeName(
        [x509.DNSName("lab.example"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    )
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(9), now + timedelta(days))
    pem, paths = serialization.Encoding.PEM, (folder / f"{name}.crt", folder / f"{name}.key")
    lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    paths[0].write_bytes(builder.add_extension(hosts, False).sign(key, hashes.SHA256()).public_bytes(pem))
    paths[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock))
    return paths


def test_an_unusable_certificate_or_key_is_named(tmp_path):
    cert, key = self_signed(tmp_path, "good")
    assert certificate.checked_names(cert, key) == ["lab.example", "127.0.0.1"]
    for pair, cause in (
        ((key, cert), "good.key holds no certificate"),
        ((cert, cert), "good.crt holds no usable key"),
        ((cert, self_signed(tmp_path, "other")[1]), "does not belong"),
        (self_signed(tmp_path, "old", days=-1), "expired on"),
        (self_signed(tmp_path, "locked", passphrase=b"secret"), "has a passphrase"),
    ):
        with pytest.raises(InputError, match=cause):
            certificate.checked_names(*pair)


@pytest.mark.parametrize(
    ("listening", "names", "own", "others"),
    [
        ("127.0.0.1", [], "127.0.0.1", "127.0.0.1"),
        ("127.0.0.1", ["lab.example", "localhost"], "localhost", "localhost"),
        ("0.0.0.0", [], "127.0.0.1", "192.0.2.7"),
        ("0.0.0.0", ["*.example", "lab.example"], "lab.example", "lab.example"),
        ("0.0.0.0", ["localhost", "192.0.2.8"], "localhost", "192.0.2.8"),
        ("192.0.2.7", ["lab.example"], "lab.example", "lab.example"),
    ],
)
def test_links_use_a_host_that_the_certificate_names(monkeypatch, listening, names, own, others):
    monkeypatch.setattr(address, "network_addresses", lambda: ["192.0.2.7"])
    assert certificate.hosts(listening, names) == (own, others)


def test_a_pupil_signs_on_a_phone_over_https(taught, browser, tmp_path, monkeypatch):
    cert, key = self_signed(tmp_path, "lab")
    monkeypatch.setenv("SSL_CERT_FILE", str(cert))
    home = taught.store.settings.home
    with Service(home, "--cert", cert, "--key", key, slots=0) as service:
        assert service.link.startswith("https://127.0.0.1:")
        assert "Secure" in httpx.get(service.link).headers["set-cookie"]
        link = command(home, "recogniser", "share", "signs", slots=0).stdout.strip()
        assert link.startswith(f"{service.url}/ask?token=")
        script = signlab.connect(service.url, TOKEN).recogniser("signs")
        with pytest.warns(match="only on this computer"):
            assert script.share("3b").startswith(f"{service.url}/ask?token=")
        assert (script.links(), script.unshare("3b").links()) == (["link 1", "3b"], ["link 1"])
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(InputError, match="SSL_CERT_FILE"):
            script.links()

        phone = browser.new_context(viewport={"width": 360, "height": 700}, is_mobile=True, ignore_https_errors=True)
        phone.set_default_timeout(TIMEOUT_MS)
        page, errors = phone.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(link)
        phone.set_offline(True)
        page.get_by_text("Record a sign").click()
        expect(page.get_by_role("alert")).to_contain_text("no connection")
        phone.set_offline(False)
        page.get_by_role("button", name="Send it again").click()
        until(taught.work)
        expect(page.locator(".guess")).to_have_count(5)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        teacher = browser.new_page(ignore_https_errors=True)
        teacher.set_default_timeout(TIMEOUT_MS)
        teacher.on("dialog", lambda question: question.accept())
        teacher.goto(f"{service.url}/recognisers/signs?view=share&token={TOKEN}")
        teacher.get_by_role("button", name="Make a link").click()
        picture = np.frombuffer(teacher.get_by_alt_text("QR code").screenshot(), np.uint8)
        scanned = cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(picture, cv2.IMREAD_GRAYSCALE))[0]
        assert scanned == teacher.locator("#share-url").inner_text() and scanned.startswith(f"{service.url}/ask?")
        teacher.get_by_role("row", name="link 1").get_by_role("button", name="End").click()
        expect(teacher.locator("#share-links tbody tr")).to_have_text([re.compile("link 2")])
        teacher.context.close()
        page.reload()
        expect(page.get_by_role("heading")).to_have_text("This link has ended")
        assert (errors, phone.cookies()) == ([], [])
        phone.close()
