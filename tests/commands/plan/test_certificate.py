"""Whether pods could verify an operator's own certificate."""

import pytest
from cryptography import x509

from repot.commands.plan.certificate import chain_fault
from tools.sandbox.authority import Authority

HOST = "lab.example.com"


@pytest.fixture
def issued(tmp_path):
    authority = Authority(tmp_path, "Campus")
    return authority.issue(x509.DNSName(HOST)).read_bytes(), authority.pem.decode()


def test_private_authority_verifies_only_from_the_bundle(issued):
    chain, bundle = issued

    assert chain_fault(chain, HOST, bundle) is None
    assert HOST in chain_fault(chain, HOST, None)


def test_certificate_of_another_host_or_of_no_pem_text_does_not_verify(issued):
    chain, bundle = issued

    assert "subjectAltName" in chain_fault(chain, "other.example.com", bundle)
    assert chain_fault(b"nothing", HOST, bundle) == "it is not PEM text"
