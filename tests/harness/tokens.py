"""A file:// issuer whose tokens PyJWT makes, so that the server meets another's encoding."""

import time

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class Issuer:
    def __init__(self, home, name="issuer"):
        self.path = home.path / f"{name}.pub"
        self.url = f"file://{self.path}"
        self.rotate()

    def rotate(self):
        self.key = Ed25519PrivateKey.generate()
        public = self.key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        self.path.write_bytes(public)

    def claims(self, **changes):
        """Returns an administrator's claims. A change to None leaves that claim out."""
        claims = {"iss": self.url, "exp": int(time.time()) + 3600, "scope": "erun:admin"} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, **changes):
        return jwt.encode(self.claims(**changes), self.key, "EdDSA")
