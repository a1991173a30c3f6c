"""The `spec` of each of Traefik's kinds.

These are the schemas that Nebari installs, oddities included. The API server drops a field that
its schema lacks, so any change here changes what running routes mean.
"""

from typing import Any

from repot.components.addons.openapi import (
    BOOLEAN,
    INTEGER,
    STRING,
    STRING_MAP,
    STRINGS,
    Schema,
    all_of_type,
    integer_or_string,
    one_of,
    record,
    records,
)

_NAMED = all_of_type(STRING, "name", "namespace")
_REFERENCE = record(required=["name", "namespace"], **_NAMED)
_REFERENCES = records(required=["name", "namespace"], **_NAMED)
_DURATION = integer_or_string("^[1-9](\\d+)?(ns|us|\u00b5s|\u03bcs|ms|s|m|h)?$")
_COOKIE: dict[str, Any] = {"name": STRING, "httpOnly": BOOLEAN, "secure": BOOLEAN}
_STICKY = record(cookie=record(**_COOKIE))
_FORWARDING = record(flushInterval=STRING)

_ROUTED_SERVICE = _NAMED | {"port": integer_or_string(r"^[1-9]\d*$"), "weight": INTEGER}
_TLS = all_of_type(STRING, "certResolver", "secretName") | all_of_type(
    _REFERENCE, "options", "store"
)
_UNWEIGHTED_SERVICE = all_of_type(STRING, "name", "namespace", "kind", "scheme", "strategy") | {
    "port": INTEGER,
    "passHostHeader": BOOLEAN,
    "responseForwarding": _FORWARDING,
    "sticky": _STICKY,
    "healthCheck": record(
        headers=record(),
        **all_of_type(STRING, "host", "path", "scheme"),
        **all_of_type(INTEGER, "intervalSeconds", "timeoutSeconds"),
    ),
}
_SERVICE: dict[str, Any] = _UNWEIGHTED_SERVICE | {"weight": INTEGER}
_MIRROR: dict[str, Any] = _UNWEIGHTED_SERVICE | {
    "responseForwarding": record(flushInterval=STRING, percent=INTEGER, weight=INTEGER)
}

_HTTP_ROUTES = records(
    required=["match", "kind"],
    kind=one_of("Rule"),
    match=STRING,
    priority=INTEGER,
    middlewares=_REFERENCES,
    services=records(
        required=["name", "port"],
        kind=one_of("Service", "TraefikService"),
        scheme=one_of("http", "https", "h2c"),
        strategy=one_of("RoundRobin"),
        passHostHeader=BOOLEAN,
        responseForwarding=_FORWARDING,
        sticky=record(cookie=record(sameSite=one_of("None", "Lax", "Strict"), **_COOKIE)),
        **_ROUTED_SERVICE,
    ),
)
_TCP_ROUTES = records(
    match=STRING,
    services=records(
        required=["name", "port"],
        proxyProtocol=record(required=["version"], version=INTEGER | {"minimum": 1, "maximum": 2}),
        terminationDelay=INTEGER,
        **_ROUTED_SERVICE,
    ),
)

_PASSWORD_CHECK = record(
    removeHeader=BOOLEAN, **all_of_type(STRING, "headerField", "realm", "secret")
)
_IP_STRATEGY = record(depth=INTEGER, excludedIPs=STRINGS)
_SOURCE = record(ipStrategy=_IP_STRATEGY, requestHeaderName=STRING, requestHost=BOOLEAN)
_DISTINGUISHED_NAME = record(
    **all_of_type(BOOLEAN, "commonName", "country", "domainComponent", "locality"),
    **all_of_type(BOOLEAN, "organization", "province", "serialNumber"),
)
_HEADERS = record(
    **all_of_type(STRING_MAP, "customRequestHeaders", "customResponseHeaders", "sslProxyHeaders"),
    **all_of_type(STRINGS, "accessControlAllowHeaders", "accessControlAllowMethods"),
    **all_of_type(STRINGS, "accessControlAllowOriginList", "accessControlExposeHeaders"),
    **all_of_type(STRINGS, "allowedHosts", "hostsProxyHeaders"),
    **all_of_type(STRING, "accessControlAllowOrigin", "contentSecurityPolicy", "featurePolicy"),
    **all_of_type(STRING, "customBrowserXSSValue", "customFrameOptionsValue"),
    **all_of_type(STRING, "publicKey", "referrerPolicy", "sslHost"),
    **all_of_type(INTEGER, "accessControlMaxAge", "stsSeconds"),
    **all_of_type(BOOLEAN, "accessControlAllowCredentials", "addVaryHeader", "browserXssFilter"),
    **all_of_type(BOOLEAN, "contentTypeNosniff", "frameDeny", "isDevelopment"),
    **all_of_type(BOOLEAN, "sslForceHost", "sslRedirect", "sslTemporaryRedirect"),
    **all_of_type(BOOLEAN, "forceSTSheader", "stsIncludeSubdomains", "stsPreload"),
)
_MIDDLEWARE = record(
    addPrefix=record(prefix=STRING),
    basicAuth=_PASSWORD_CHECK,
    buffering=record(
        retryExpression=STRING,
        **all_of_type(INTEGER, "maxRequestBodyBytes", "maxResponseBodyBytes"),
        **all_of_type(INTEGER, "memRequestBodyBytes", "memResponseBodyBytes"),
    ),
    chain=record(middlewares=_REFERENCES),
    circuitBreaker=record(expression=STRING),
    compress=record(excludedContentTypes=STRINGS),
    contentType=record(autoDetect=BOOLEAN),
    digestAuth=_PASSWORD_CHECK,
    errors=record(query=STRING, service=record(**_SERVICE), status=STRINGS),
    forwardAuth=record(
        address=STRING,
        authResponseHeaders=STRINGS,
        trustForwardHeader=BOOLEAN,
        tls=record(
            caOptional=BOOLEAN, caSecret=STRING, certSecret=STRING, insecureSkipVerify=BOOLEAN
        ),
    ),
    headers=_HEADERS,
    inFlightReq=record(amount=INTEGER, sourceCriterion=_SOURCE),
    ipWhiteList=record(ipStrategy=_IP_STRATEGY, sourceRange=STRINGS),
    passTLSClientCert=record(
        pem=BOOLEAN,
        info=record(
            **all_of_type(_DISTINGUISHED_NAME, "issuer", "subject"),
            **all_of_type(BOOLEAN, "notAfter", "notBefore", "sans", "serialNumber"),
        ),
    ),
    rateLimit=record(average=INTEGER, burst=INTEGER, sourceCriterion=_SOURCE),
    redirectRegex=record(permanent=BOOLEAN, regex=STRING, replacement=STRING),
    redirectScheme=record(permanent=BOOLEAN, port=STRING, scheme=STRING),
    replacePath=record(path=STRING),
    replacePathRegex=record(regex=STRING, replacement=STRING),
    retry=record(attempts=INTEGER),
    stripPrefix=record(forceSlash=BOOLEAN, prefixes=STRINGS),
    stripPrefixRegex=record(regex=STRINGS),
)

SPECS: dict[str, Schema] = {
    "IngressRoute": record(
        entryPoints=STRINGS,
        routes=_HTTP_ROUTES,
        tls=record(domains=records(main=STRING, sans=STRINGS), **_TLS),
    ),
    "IngressRouteTCP": record(
        entryPoints=STRINGS,
        routes=_TCP_ROUTES,
        tls=record(
            domains=records(required=["main"], main=STRING, sans=STRINGS),
            passthrough=BOOLEAN,
            **_TLS,
        ),
    ),
    "IngressRouteUDP": record(
        entryPoints=STRINGS,
        routes=records(services=records(required=["name"], **_ROUTED_SERVICE)),
    ),
    "Middleware": _MIDDLEWARE,
    "MiddlewareTCP": record(
        inFlightConn=record(amount=INTEGER), ipWhiteList=record(sourceRange=STRINGS)
    ),
    "ServersTransport": record(
        certificatesSecrets=STRINGS,
        forwardingTimeouts=record(
            **all_of_type(_DURATION, "dialTimeout", "idleConnTimeout", "responseHeaderTimeout")
        ),
        insecureSkipVerify=BOOLEAN,
        maxIdleConnsPerHost=INTEGER,
        rootCAsSecrets=STRINGS,
        serverName=STRING,
    ),
    "TLSOption": record(
        cipherSuites=STRINGS,
        clientAuth=record(
            clientAuthType=one_of(
                "NoClientCert",
                "RequestClientCert",
                "VerifyClientCertIfGiven",
                "RequireAndVerifyClientCert",
            ),
            preferServerCipherSuites=BOOLEAN,
            secretNames=STRINGS,
            sniStrict=BOOLEAN,
        ),
        curvePreferences=STRINGS,
        maxVersion=STRING,
        minVersion=STRING,
    ),
    "TLSStore": record(defaultCertificate=record(secretName=STRING)),
    "TraefikService": record(
        mirroring=record(mirrors=records(**_MIRROR), **_SERVICE),
        weighted=record(services=records(**_SERVICE), sticky=_STICKY),
    ),
}
