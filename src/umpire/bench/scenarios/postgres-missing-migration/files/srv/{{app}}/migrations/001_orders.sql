CREATE TABLE orders (reference text PRIMARY KEY, cents integer NOT NULL, placed_at timestamptz DEFAULT now());
