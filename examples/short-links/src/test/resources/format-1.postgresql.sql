-- The statements of pg_dump --inserts --no-owner, for a database that release 0.1.0 created and filled.

CREATE TABLE public.flyway_schema_history (
    installed_rank integer NOT NULL,
    version character varying(50),
    description character varying(200) NOT NULL,
    type character varying(20) NOT NULL,
    script character varying(1000) NOT NULL,
    checksum integer,
    installed_by character varying(100) NOT NULL,
    installed_on timestamp without time zone DEFAULT now() NOT NULL,
    execution_time integer NOT NULL,
    success boolean NOT NULL
);

CREATE TABLE public.links (
    code character varying(32) NOT NULL,
    url character varying(2048) NOT NULL,
    expires_at bigint NOT NULL,
    owner character varying(64) NOT NULL
);

CREATE TABLE public.owners (
    token_hash character varying(64) NOT NULL
);

INSERT INTO public.flyway_schema_history VALUES (1, '1', 'links', 'SQL', 'V1__links.sql', -2025195053, 'postgres', '2026-12-29 00:00:15.055785', 86, true);

INSERT INTO public.links VALUES ('x7', '/sale', 221845392000123, '1eb971179e533cf81cdac4465b8a010e042a2463b18bfd86e4bc0a7687a3174d');
INSERT INTO public.links VALUES ('web', 'https://b%C3%BCcher.example/caf%C3%A9?q=''1''#top', 221845392000123, '1eb971179e533cf81cdac4465b8a010e042a2463b18bfd86e4bc0a7687a3174d');

INSERT INTO public.owners VALUES ('1eb971179e533cf81cdac4465b8a010e042a2463b18bfd86e4bc0a7687a3174d');

ALTER TABLE ONLY public.flyway_schema_history
    ADD CONSTRAINT flyway_schema_history_pk PRIMARY KEY (installed_rank);

ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (code);

ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (token_hash);

CREATE INDEX flyway_schema_history_s_idx ON public.flyway_schema_history USING btree (success);

CREATE INDEX links_by_expiry ON public.links USING btree (expires_at);

CREATE INDEX links_by_owner ON public.links USING btree (owner, expires_at, code);
